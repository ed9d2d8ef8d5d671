#!/bin/sh
# Assembles kernel.asm into the folder given, with LLVM 22. The generic targets serve
# the Radeons that have no file of their own.
set -eu
source=$(dirname "$0")/kernel.asm
for target in gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1151 gfx1200 gfx1201 gfx1250 \
	gfx10-3-generic gfx11-generic gfx12-generic; do
	unified=0 version=5
	case $target in
	gfx90a | gfx942 | gfx950) unified=1 ;;
	*-generic) version=6 ;;
	esac
	out=$1/$target.hsaco
	llvm-mc-22 -triple amdgcn-amd-amdhsa -mcpu="$target" --amdhsa-code-object-version=$version \
		--defsym UNIFIED_REGISTERS=$unified -filetype obj -o "$out.o" "$source"
	ld.lld-22 -shared -o "$out" "$out.o"
	llvm-objcopy-22 --remove-section=.comment "$out" # it names the linker's patch release
	chmod -x "$out"
	rm "$out.o"
done
