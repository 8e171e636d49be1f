// C text and bytes to and from JavaScriptCore's values.
#pragma once

#include <JavaScriptCore/JavaScript.h>
#include <glib.h>

JSValueRef value_of_text(JSContextRef context, const char *text);
// A Uint8Array with a copy of the bytes.
JSValueRef value_of_bytes(JSContextRef context, const void *bytes, size_t size);

// The UTF-8 of a string, or the contents of a Uint8Array that spans its buffer; else empty.
GBytes *value_to_bytes(JSContextRef context, JSValueRef value);

JSValueRef value_get(JSContextRef context, JSObjectRef object, const char *name);
void value_set(JSContextRef context, JSObjectRef object, const char *name, JSValueRef value);
