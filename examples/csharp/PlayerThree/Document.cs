#nullable enable
using System;
using System.Text;
using PlayerThree.Native;

namespace PlayerThree
{
    /// <summary>JSON that this side owns for the length of one call. Users of the wrapper see only strings.</summary>
    internal sealed unsafe class Document : IDisposable
    {
        /// <summary>Null for no document. A call may fill it in.</summary>
        public p3_doc* Raw;

        public static Document Parse(string? json)
        {
            var document = new Document();
            if (json == null) return document;
            byte[] bytes = Encoding.UTF8.GetBytes(json);
            p3_doc* parsed = null;
            p3_error* error = null;
            fixed (byte* text = bytes) Errors.Check(Api.p3_doc_parse(Text.Str(text, bytes.Length), &parsed, &error), error);
            document.Raw = parsed;
            return document;
        }

        public string? ToJson() => Raw == null ? null : new Value(Api.p3_doc_root(Raw)).ToJson();

        public void Dispose()
        {
            Api.p3_doc_free(Raw);
            Raw = null;
        }
    }
}
