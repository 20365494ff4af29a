#nullable enable
using System.Text;
using PlayerThree.Native;

namespace PlayerThree
{
    /// <summary>
    /// JSON that the library lends to a callback. As a ref struct, it cannot be kept for later.
    /// Asked for another type than its own, it gives zero, false, "" or an absent value.
    /// </summary>
    public readonly unsafe ref struct Value
    {
        private readonly p3_value raw;

        internal Value(p3_value raw) => this.raw = raw;

        public bool IsAbsent => Api.p3_value_type(raw) == Api.P3_TYPE_ABSENT;

        /// <summary>The number of an array's items or an object's members.</summary>
        public int Count => (int)Api.p3_value_len(raw);

        public Value this[int index] => new Value(Api.p3_value_at(raw, (nuint)index));

        public Value this[string key]
        {
            get
            {
                fixed (byte* name = Text.Terminated(key)) return new Value(Api.p3_value_get(raw, name));
            }
        }

        public bool AsBool() => Api.p3_value_bool(raw);

        public long AsLong() => Api.p3_value_int(raw);

        public double AsDouble() => Api.p3_value_number(raw);

        public string AsString() => Text.From(Api.p3_value_string(raw));

        public string ToJson()
        {
            int length = (int)Api.p3_value_json(raw, null, 0);
            byte[] bytes = new byte[length + 1];
            fixed (byte* buffer = bytes) Api.p3_value_json(raw, buffer, (nuint)bytes.Length);
            return Encoding.UTF8.GetString(bytes, 0, length);
        }
    }
}
