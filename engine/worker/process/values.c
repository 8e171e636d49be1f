#include "engine/worker/process/values.h"

#include <string.h>

JSValueRef value_of_text(JSContextRef context, const char *text) {
    JSStringRef string = JSStringCreateWithUTF8CString(text);
    JSValueRef value = JSValueMakeString(context, string);
    JSStringRelease(string);
    return value;
}

JSValueRef value_of_bytes(JSContextRef context, const void *bytes, size_t size) {
    JSObjectRef array = JSObjectMakeTypedArray(context, kJSTypedArrayTypeUint8Array, size, NULL);
    if (!array)
        g_error("out of memory");
    if (size > 0)
        memcpy(JSObjectGetTypedArrayBytesPtr(context, array, NULL), bytes, size);
    return array;
}

GBytes *value_to_bytes(JSContextRef context, JSValueRef value) {
    if (JSValueGetTypedArrayType(context, value, NULL) == kJSTypedArrayTypeUint8Array) {
        JSObjectRef array = JSValueToObject(context, value, NULL);
        return g_bytes_new(JSObjectGetTypedArrayBytesPtr(context, array, NULL),
                           JSObjectGetTypedArrayLength(context, array, NULL));
    }
    if (!JSValueIsString(context, value))
        return g_bytes_new_static("", 0);
    JSStringRef string = JSValueToStringCopy(context, value, NULL);
    size_t size = JSStringGetMaximumUTF8CStringSize(string);
    char *text = g_malloc(size);
    size_t written = JSStringGetUTF8CString(string, text, size);
    JSStringRelease(string);
    return g_bytes_new_take(text, MAX(written, 1) - 1);
}

JSValueRef value_get(JSContextRef context, JSObjectRef object, const char *name) {
    return JSObjectGetPropertyForKey(context, object, value_of_text(context, name), NULL);
}

void value_set(JSContextRef context, JSObjectRef object, const char *name, JSValueRef value) {
    JSObjectSetPropertyForKey(context, object, value_of_text(context, name), value,
                              kJSPropertyAttributeNone, NULL);
}
