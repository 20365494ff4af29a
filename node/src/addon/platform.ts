// Names the running platform as napi-rs names its binaries.

/** Such as `linux-x64-gnu`, `darwin-arm64` or `win32-x64-msvc`. */
export function currentPlatform(): string {
  const { platform, arch } = process;
  if (platform === 'linux') return `linux-${arch}-${hasGlibc() ? 'gnu' : 'musl'}`;
  return platform === 'win32' ? `win32-${arch}-msvc` : `${platform}-${arch}`;
}

function hasGlibc(): boolean {
  const report = process.report as { excludeNetwork?: boolean; getReport(): object };
  const { excludeNetwork = false } = report;
  // Otherwise the report looks up the name of every open socket's peer.
  report.excludeNetwork = true;
  const { header } = report.getReport() as { header: { glibcVersionRuntime?: string } };
  report.excludeNetwork = excludeNetwork;
  return header.glibcVersionRuntime !== undefined;
}
