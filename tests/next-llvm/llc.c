// Stands in for llc in the tests of an LLVM of which only the library is packaged.
//
// It compiles IR from standard input to assembly on standard output, and takes the flags that
// gfxcheck gives. The C API cannot run single passes, so there is no MIR. The library comes without
// headers, which is why the few functions that it needs are declared here.

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void *Ref;

void LLVMInitializeAMDGPUTargetInfo(void), LLVMInitializeAMDGPUTarget(void);
void LLVMInitializeAMDGPUTargetMC(void), LLVMInitializeAMDGPUAsmPrinter(void);
void LLVMInitializeAMDGPUAsmParser(void), LLVMEnablePrettyStackTrace(void);
void LLVMGetVersion(unsigned *major, unsigned *minor, unsigned *patch);
void LLVMParseCommandLineOptions(int count, const char *const *words, const char *overview);
Ref LLVMGetFirstTarget(void), LLVMGetNextTarget(Ref target), LLVMContextCreate(void);
const char *LLVMGetTargetName(Ref target), *LLVMGetTargetDescription(Ref target);
int LLVMGetTargetFromTriple(const char *triple, Ref *target, char **error);
Ref LLVMCreateTargetMachine(Ref target, const char *triple, const char *chip, const char *features,
                            int level, int relocation, int code_model);
void LLVMSetTargetMachineAsmVerbosity(Ref machine, int is_verbose);
Ref LLVMCreateTargetDataLayout(Ref machine);
int LLVMCreateMemoryBufferWithSTDIN(Ref *buffer, char **error);
int LLVMParseIRInContext2(Ref context, Ref buffer, Ref *module, char **error);
int LLVMVerifyModule(Ref module, int on_failure, char **error);
void LLVMSetTarget(Ref module, const char *triple), LLVMSetModuleDataLayout(Ref module, Ref layout);
Ref LLVMGetFirstFunction(Ref module), LLVMGetNextFunction(Ref function);
unsigned LLVMGetEnumAttributeKindForName(const char *name, size_t length);
Ref LLVMGetEnumAttributeAtIndex(Ref function, unsigned index, unsigned kind);
Ref LLVMGetStringAttributeAtIndex(Ref function, unsigned index, const char *name, unsigned length);
const char *LLVMGetStringAttributeValue(Ref attribute, unsigned *length);
Ref LLVMCreateDenormalFPEnvAttribute(Ref context, int out, int in, int f32_out, int f32_in);
void LLVMAddAttributeAtIndex(Ref function, unsigned index, Ref attribute);
void LLVMAddTargetDependentFunctionAttr(Ref function, const char *name, const char *value);
int LLVMTargetMachineEmitToFile(Ref machine, Ref module, const char *path, int kind, char **error);

enum { ASSEMBLY = 0, RETURN_STATUS = 2, UNSTATED = -1 };
static const unsigned OF_THE_FUNCTION = ~0u;

static const char *triple = "amdgcn", *chip = "";
static char features[4096];
static int level = 2, denormals = UNSTATED, f32_denormals = UNSTATED;
static bool is_verbose = true;

static void fail(const char *message) {
  fprintf(stderr, "llc: error: %s\n", message);
  exit(1);
}

static void print_version(void) {
  unsigned major, minor, patch;
  LLVMGetVersion(&major, &minor, &patch);
  printf("LLVM version %u.%u.%u\n  Registered Targets:\n", major, minor, patch);
  for (Ref target = LLVMGetFirstTarget(); target; target = LLVMGetNextTarget(target))
    printf("    %s - %s\n", LLVMGetTargetName(target), LLVMGetTargetDescription(target));
}

static const char *value_of(const char *word, const char *flag) {
  return strncmp(word, flag, strlen(flag)) == 0 ? word + strlen(flag) : NULL;
}

static int denormal_mode(const char *name) {
  const char *const names[] = {"ieee", "preserve-sign", "positive-zero", "dynamic"};
  for (int mode = 0; mode < 4; mode++)
    if (strcmp(name, names[mode]) == 0) return mode;
  fail("unknown denormal mode");
  return UNSTATED;
}

// Those that llc itself declares. The library knows all others.
static bool take_flag(const char *word) {
  const char *value;
  if ((value = value_of(word, "-mtriple="))) triple = value;
  else if ((value = value_of(word, "-mcpu="))) chip = value;
  else if ((value = value_of(word, "-O"))) level = atoi(value);
  else if ((value = value_of(word, "-asm-verbose="))) is_verbose = atoi(value);
  else if ((value = value_of(word, "-denormal-fp-math="))) denormals = denormal_mode(value);
  else if ((value = value_of(word, "-denormal-fp-math-f32="))) f32_denormals = denormal_mode(value);
  else if ((value = value_of(word, "-mattr="))) {
    size_t used = strlen(features);
    snprintf(features + used, sizeof features - used, "%s%s", used ? "," : "", value);
  } else return false;
  return true;
}

// As in llc, the flags' features follow a function's own, and its own mode stays.
static void apply_flags(Ref context, Ref function) {
  const char *name = "target-features";
  Ref own = LLVMGetStringAttributeAtIndex(function, OF_THE_FUNCTION, name, strlen(name));
  if (own && *features) {
    unsigned length;
    const char *list = LLVMGetStringAttributeValue(own, &length);
    size_t size = length + strlen(features) + 2;
    char *both = malloc(size);
    snprintf(both, size, "%.*s%s%s", (int)length, list, length ? "," : "", features);
    LLVMAddTargetDependentFunctionAttr(function, name, both);
    free(both);
  }
  unsigned kind = LLVMGetEnumAttributeKindForName("denormal_fpenv", strlen("denormal_fpenv"));
  bool is_stated = denormals != UNSTATED || f32_denormals != UNSTATED;
  if (is_stated && !LLVMGetEnumAttributeAtIndex(function, OF_THE_FUNCTION, kind)) {
    int all = denormals == UNSTATED ? 0 : denormals;
    int f32 = f32_denormals == UNSTATED ? all : f32_denormals;
    Ref mode = LLVMCreateDenormalFPEnvAttribute(context, all, all, f32, f32);
    LLVMAddAttributeAtIndex(function, OF_THE_FUNCTION, mode);
  }
}

int main(int count, const char **words) {
  LLVMEnablePrettyStackTrace();
  LLVMInitializeAMDGPUTargetInfo(), LLVMInitializeAMDGPUTarget(), LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter(), LLVMInitializeAMDGPUAsmParser();
  int others = 1;
  for (int index = 1; index < count; index++) {
    if (strcmp(words[index], "--version") == 0) return print_version(), 0;
    if (!take_flag(words[index])) words[others++] = words[index];
  }
  LLVMParseCommandLineOptions(others, words, "");

  char *error = NULL;
  Ref target, input, module, context = LLVMContextCreate();
  if (LLVMGetTargetFromTriple(triple, &target, &error)) fail(error);
  Ref machine = LLVMCreateTargetMachine(target, triple, chip, features, level, 0, 0);
  // Making the machine has printed the list of chips.
  if (strcmp(chip, "help") == 0) return 0;
  LLVMSetTargetMachineAsmVerbosity(machine, is_verbose);
  if (LLVMCreateMemoryBufferWithSTDIN(&input, &error)) fail(error);
  if (LLVMParseIRInContext2(context, input, &module, &error)) fail(error);
  LLVMSetTarget(module, triple);
  LLVMSetModuleDataLayout(module, LLVMCreateTargetDataLayout(machine));
  if (LLVMVerifyModule(module, RETURN_STATUS, &error)) fail(error);
  for (Ref next = LLVMGetFirstFunction(module); next; next = LLVMGetNextFunction(next))
    apply_flags(context, next);
  if (LLVMTargetMachineEmitToFile(machine, module, "-", ASSEMBLY, &error)) fail(error);
  return 0;
}
