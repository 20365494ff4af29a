#nullable enable
using System.Text;
using PlayerThree.Native;

namespace PlayerThree
{
    /// <summary>
    /// Builds the JSON that a callback gives. As a ref struct, it cannot be kept for later.
    /// Each call takes the member's key inside an object, and null elsewhere. The match reports any mistake.
    /// </summary>
    public readonly unsafe ref struct Writer
    {
        private readonly p3_writer* raw;

        internal Writer(p3_writer* raw) => this.raw = raw;

        public void BeginObject(string? key = null)
        {
            fixed (byte* name = Text.Terminated(key)) Api.p3_write_object(raw, name);
        }

        public void BeginArray(string? key = null)
        {
            fixed (byte* name = Text.Terminated(key)) Api.p3_write_array(raw, name);
        }

        /// <summary>Closes the innermost object or array.</summary>
        public void End() => Api.p3_write_end(raw);

        public void Write(string? key, bool value)
        {
            fixed (byte* name = Text.Terminated(key)) Api.p3_write_bool(raw, name, value);
        }

        public void Write(string? key, double value)
        {
            fixed (byte* name = Text.Terminated(key)) Api.p3_write_number(raw, name, value);
        }

        public void Write(string? key, string value)
        {
            byte[] bytes = Encoding.UTF8.GetBytes(value);
            fixed (byte* name = Text.Terminated(key), text = bytes) Api.p3_write_str(raw, name, Text.Str(text, bytes.Length));
        }

        /// <summary>Writes one value that is given as JSON text.</summary>
        public void WriteJson(string? key, string json)
        {
            byte[] bytes = Encoding.UTF8.GetBytes(json);
            fixed (byte* name = Text.Terminated(key), text = bytes) Api.p3_write_json(raw, name, Text.Str(text, bytes.Length));
        }
    }
}
