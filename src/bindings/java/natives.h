// The only symbol that the engine library exports.
#pragma once

#include <jni.h>

// Binds the methods of the loading class loader's linebloom.Native. Returns as JNI_OnLoad does.
extern "C" JNIEXPORT jint linebloom_register_natives(JavaVM* vm);
