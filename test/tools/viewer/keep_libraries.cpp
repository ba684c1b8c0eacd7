// GLFW unloads Mesa as it ends. The leak checker runs after that, and would report what Mesa's variables
// still pointed to, with no library's name by which to suppress it. So under that checker nothing is
// unloaded.

extern "C" int dlclose(void* /*library*/) { return 0; }
