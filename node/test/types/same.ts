/** `true` only if the types are identical, so that `any` passes for nothing else. */
export type Same<A, B> =
  (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

export declare function proves<_Claim extends true>(): void;
