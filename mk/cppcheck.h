// Macros that cppcheck must know, since it reads no system header.
#define G_DEFINE_AUTOPTR_CLEANUP_FUNC(type, release)
#define G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(type, clear)
#define G_DEFINE_AUTO_CLEANUP_FREE_FUNC(type, release, none)
#define json_array_foreach(array, index, value) \
    for (index = 0; (value = json_array_get(array, index)); index++)
#define json_object_foreach(object, key, value)                                \
    for (key = json_first_key(object); (value = json_object_get(object, key)); \
         key = json_next_key(key))
#define G_GNUC_PRINTF(format, arguments)
