// The compiler loads precompiled.hpp.gch in place of this file.
#include <stan/model/model_header.hpp>
