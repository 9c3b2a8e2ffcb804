#!/bin/sh
# Rebuilds the ELF files of types_test.go. It needs gcc, g++, clang and lld.
set -e
common="-g -nostdlib -static -fno-pic -fno-asynchronous-unwind-tables -fdebug-prefix-map=$PWD=. -Wl,-N,--build-id=none"
gcc $common -O2 -flto -o lto.elf types.c
gcc $common -m32 -gdwarf-2 -gstrict-dwarf -o dwarf2.elf types.c
clang $common -fuse-ld=lld -target powerpc-none-eabi -gdwarf-5 -o big-endian.elf types.c
clang $common -fuse-ld=lld -target thumbv7m-none-eabi -gdwarf-4 -fshort-enums -O2 -o thumb.elf types.c
g++ $common -std=c++17 -m32 -o classes.elf classes.cpp
chmod a-x ./*.elf
