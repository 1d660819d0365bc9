#!/bin/sh
# Takes the demangler out of libc++abi, as an object that shares no symbol with any C++ runtime.
# src/program/names/cxxabi.c is the other side of the names given here.
# usage: extract-demangler.sh ARCHIVE OBJECT
set -eu
archive=$1
object=$2

$AR p "$archive" cxa_demangle.cpp.o >"$object"

# Nothing throws through it, and its unwinding tables share section groups with other C++ code.
$OBJCOPY -R .group -R .eh_frame -R '.gcc_except_table*' -R '*.DW.ref.*' -R .llvm_addrsig \
    --redefine-sym __cxa_demangle=tc_cxxabi_cxa_demangle --keep-global-symbol tc_cxxabi_cxa_demangle \
    --redefine-sym malloc=tc_cxxabi_malloc --redefine-sym realloc=tc_cxxabi_realloc \
    --redefine-sym free=tc_cxxabi_free "$object"

# All that it wants of the C++ runtime is fatal or never used. One run cannot give two symbols one name.
for symbol in $($NM -uj "$object" | grep -E '^_Z|^__cxa_|^__gxx_|^_Unwind_|abort'); do
    $OBJCOPY --redefine-sym "$symbol=tc_cxxabi_abort" "$object"
done
