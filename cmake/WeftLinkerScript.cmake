# Which libraries a model calls is known only once it is compiled, when CMake has already fixed the
# link line. So that line names a linker script, which this writes from the model's header. The
# script repeats the runtime, so that the libraries follow it wherever CMake puts the script.
#
# usage: cmake -DHEADER=FILE -DRUNTIME=FILE -DHAS_JANSSON=BOOL -DSCRIPT=FILE -P THIS_FILE
file(STRINGS "${HEADER}" line REGEX "^// Libraries:" LIMIT_COUNT 1)
if(NOT line)
  message(FATAL_ERROR "${HEADER} names no libraries, so this version of Weft did not write it")
endif()
string(REGEX MATCHALL " -l[^ ]+" flags "${line}")
list(REMOVE_ITEM flags " -lweft_runtime")
if(HAS_JANSSON)
  list(APPEND flags " AS_NEEDED(-ljansson)")
endif()
file(WRITE "${SCRIPT}" "INPUT(\"${RUNTIME}\"" ${flags} ")\n")
