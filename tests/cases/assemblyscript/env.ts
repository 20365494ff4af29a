// AssemblyScript names an import's module after the file that declares it.

export declare function log(text: usize, length: i32): void;
