#!/usr/bin/env bash
# Installs what `make rust` left in target/release, or takes it away again. It needs no Rust.
# No installed file holds an absolute path, so the prefix can be moved.
# Usage: [PREFIX=/usr/local] [libdir=lib] [DESTDIR=] [STRIP=strip] install.sh [--uninstall]
set -euo pipefail
umask 022
root=$(cd "$(dirname "$0")/.." && pwd)
built=$root/target/release

case ${1-} in
  '') removing= ;;
  --uninstall) removing=1 ;;
  *) echo "usage: install.sh [--uninstall]" >&2 && exit 2 ;;
esac

# Resolves PATH against BASE, by name alone: neither need exist yet.
absolute() {
  local path=$1 parts part result=
  case $path in
    /*) ;;
    \~ | \~/*) path=$HOME${path#'~'} ;;
    *) path=$2/$path ;;
  esac
  IFS=/ read -ra parts <<<"$path"
  for part in "${parts[@]}"; do
    case $part in
      '' | .) ;;
      ..) result=${result%/*} ;;
      *) result=$result/$part ;;
    esac
  done
  echo "$result"
}

# The way from one absolute folder to another.
relative() {
  local from=$1 way=.
  while [[ $2/ != "$from"/* ]]; do
    from=${from%/*} way=$way/..
  done
  way=$way${2#"$from"}
  echo "${way#./}"
}

prefix=$(absolute "${PREFIX-${prefix-/usr/local}}" "$PWD")
libdir=$(absolute "${libdir:-lib}" "$prefix")
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$root/Cargo.toml")
abi=$(sed -n 's/^const ABI_VERSION: u32 = \(.*\);/\1/p' "$root/ffi-c/build.rs")

# `shared` is the file, `soname` what programs load, and `linked` what the linker looks for.
shared_dir=$libdir static=libplayerthree.a command=playerthree implib=
case $(uname -s) in
  Darwin)
    linked=libplayerthree.dylib soname=libplayerthree.$abi.dylib shared=libplayerthree.$abi.${version#*.}.dylib
    strip=("${STRIP:-strip}" -x)
    ;;
  MINGW* | MSYS*)
    linked=playerthree.dll soname=$linked shared=$linked implib=$linked.lib
    shared_dir=$prefix/bin static=playerthree.lib command=playerthree.exe
    # MSVC keeps symbols in a file of their own.
    strip=(true)
    ;;
  *)
    linked=libplayerthree.so soname=$linked.$abi shared=$soname.${version#*.}
    strip=("${STRIP:-strip}" --strip-unneeded)
    ;;
esac

native_libs=
if [ ! "$removing" ]; then
  for file in "$linked" "$static" native-static-libs; do
    [ -s "$built/$file" ] || { echo "target/release/$file is missing: run \`make rust\` first" >&2 && exit 1; }
  done
  # The compiler adds its own runtime, and naming it here would defeat -static and -static-libgcc.
  native_libs=$(tr -s ' \r' '\n' <"$built/native-static-libs" | grep -vxE -e '-l(c|gcc_s|System)|/defaultlib:.*' | xargs)
fi

# Makes DESTINATION by running COMMAND with a path added. It is renamed into place, so that a running
# game keeps the library that it loaded.
put() {
  local destination=${DESTDIR-}$1
  if [ "$removing" ]; then
    rm -f "$destination"
    return
  fi
  mkdir -p "${destination%/*}"
  rm -f "$destination.new"
  "${@:2}" "$destination.new"
  mv -f "$destination.new" "$destination"
  echo "Installed $destination"
}

stripped() {
  install -m 755 "$1" "$2"
  "${strip[@]}" "$2"
}

filled() {
  sed -e "s|@VERSION@|$version|g" \
    -e "s|@PREFIX_FROM_LIBDIR@|$(relative "$libdir" "$prefix")|g" \
    -e "s|@SHARED_FROM_LIBDIR@|$(relative "$libdir" "$shared_dir/$shared")|g" \
    -e "s|@SONAME@|$soname|g" -e "s|@IMPLIB@|$implib|g" -e "s|@STATIC@|$static|g" \
    -e "s|@NATIVE_LIBS@|$native_libs|g" "$root/ffi-c/$1" >"$2"
}

put "$shared_dir/$shared" stripped "$built/$linked"
if [ "$implib" ]; then
  put "$libdir/$implib" install -m 644 "$built/$implib"
else
  put "$libdir/$soname" ln -s "$shared"
  put "$libdir/$linked" ln -s "$soname"
  for name in playerthree playerthree-static; do
    put "$libdir/pkgconfig/$name.pc" filled "$name.pc.in"
  done
fi
# Localised again, since any cargo command puts back the library with Rust's other symbols in it.
put "$libdir/$static" "$root/scripts/localise.sh" "$built/$static"
for name in playerthree-config playerthree-config-version; do
  put "$libdir/cmake/playerthree/$name.cmake" filled "cmake/$name.cmake.in"
done
for header in "$root"/include/*.h*; do
  put "$prefix/include/${header##*/}" install -m 644 "$header"
done
for notice in LICENSE core/src/sandbox/js/engine.NOTICE core/src/sandbox/bundler/bundler.NOTICE; do
  put "$prefix/share/doc/playerthree/${notice##*/}" install -m 644 "$root/$notice"
done
if [ "$removing" ] || [ -f "$built/$command" ]; then
  put "$prefix/bin/$command" stripped "$built/$command"
fi

if [ "$removing" ]; then
  # Only our own folders, and only if nothing else has been put in them.
  rmdir "${DESTDIR-}$libdir/cmake/playerthree" "${DESTDIR-}$prefix/share/doc/playerthree" 2>/dev/null || true
fi
