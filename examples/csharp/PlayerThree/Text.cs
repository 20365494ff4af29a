#nullable enable
using System;
using System.Runtime.InteropServices;
using System.Text;
using PlayerThree.Native;

namespace PlayerThree
{
    /// <summary>Converts between strings and the library's UTF-8.</summary>
    internal static unsafe class Text
    {
        /// <summary>The bytes with a NUL at their end. Pinned, null gives a null pointer.</summary>
        public static byte[]? Terminated(string? text)
        {
            if (text == null) return null;
            if (text.Contains('\0')) throw new ArgumentException("A name may not hold a NUL.");
            return Encoding.UTF8.GetBytes(text + '\0');
        }

        public static p3_str Str(byte* pinned, int length) => new p3_str { ptr = pinned, len = (nuint)length };

        public static string From(p3_str text) => text.len == 0 ? "" : Encoding.UTF8.GetString(text.ptr, (int)text.len);

        public static string From(byte* terminated) => Marshal.PtrToStringUTF8((IntPtr)terminated) ?? "";
    }
}
