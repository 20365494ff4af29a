/* Rust asks this DLL of Windows 10 for random bytes, and Wine 8 lacks it. */
#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T len) { return RtlGenRandom(bytes, (ULONG)len); }
