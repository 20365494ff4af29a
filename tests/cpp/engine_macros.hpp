// Names that Unreal, windows.h, Xlib, Qt and Apple's headers define as macros. The header must use none.
// The standard headers come first, as they do in those engines.
#include <functional>
#include <iterator>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#pragma GCC poison check checkf verify ensure require TEXT PI min max near far small interface ERROR IN OUT OPTIONAL \
    DELETE
#pragma GCC poison GetObject GetMessage Yield None Status Bool True False Success Always signals slots emit foreach nil

#include "playerthree.hpp"
