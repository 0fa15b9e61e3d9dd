// The library that each class loader loads and unloads. It has no state and no threads; the engine
// library that it depends on is loaded once per process.
#include <jni.h>

#include "natives.h"

extern "C" JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM* vm, void* /*reserved*/) {
  return linebloom_register_natives(vm);
}
