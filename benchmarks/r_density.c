/* Lets R evaluate the same compiled density that stanbf uses, through BridgeStan's C interface. */
#include <dlfcn.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>

static void *model;
static int (*density)(void *, bool, bool, const double *, double *, char **);

void open_model(char **library, char **data) {
  void *handle = dlopen(*library, RTLD_NOW);
  void *(*construct)(const char *, unsigned, char **) = dlsym(handle, "bs_model_construct");
  density = dlsym(handle, "bs_log_density");
  model = construct(*data, 1, NULL);
}

void log_density(double *point, double *value) {
  if (density(model, false, true, point, value, NULL)) *value = -INFINITY;
}
