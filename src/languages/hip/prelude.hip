extern "C" {
int printf(const char *, ...);
int sprintf(char *, const char *, ...);
int strcmp(const char *, const char *);
void exit(int);
int hipMalloc(void **, __SIZE_TYPE__);
int hipMemset(void *, int, __SIZE_TYPE__);
int hipMemcpyHtoD(void *, void *, __SIZE_TYPE__);
int hipMemcpyDtoH(void *, void *, __SIZE_TYPE__);
int hipModuleLoad(void **, const char *);
int hipModuleGetFunction(void **, void *, const char *);
int hipModuleLaunchKernel(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                          unsigned, void *, void **, void **);
int hipDeviceSynchronize();
}

#define CHECK(call) if (int error = call) printf("%s failed with error %d\n", #call, error), exit(2)

inline char *zeroed(__SIZE_TYPE__ bytes) {
  void *buffer;
  CHECK(hipMalloc(&buffer, bytes));
  CHECK(hipMemset(buffer, 0, bytes));
  return static_cast<char *>(buffer);
}

inline void put(char *place, void *value, __SIZE_TYPE__ bytes) {
  CHECK(hipMemcpyHtoD(place, value, bytes));
}

inline void launch(const char *name, unsigned groups_x, unsigned groups_y, unsigned groups_z,
                   unsigned size_x, unsigned size_y, unsigned size_z, void **arguments) {
  void *module, *kernel;
  CHECK(hipModuleLoad(&module, "witness.hsaco"));
  CHECK(hipModuleGetFunction(&kernel, module, name));
  CHECK(hipModuleLaunchKernel(kernel, groups_x, groups_y, groups_z, size_x, size_y, size_z, 0,
                              nullptr, arguments, nullptr));
  CHECK(hipDeviceSynchronize());
}

// Gives 1 if the GPU computes the wrong value that the model does.
inline int report(char *place, int bytes, const char *name, const char *expected,
                  const char *modelled) {
  unsigned char value[16];
  char actual[40] = "0x";
  CHECK(hipMemcpyDtoH(value, place, bytes));
  for (int index = 0; index < bytes; index++)
    sprintf(actual + 2 + 2 * index, "%02x", value[bytes - 1 - index]);
  printf("      at: %s\nexpected: %s\n   model: %s\n  actual: %s\n", name, expected, modelled, actual);
  bool confirms = strcmp(actual, modelled) == 0;
  printf(confirms ? "The GPU confirms the wrong value.\n" : "The GPU differs from the model.\n");
  return confirms;
}
