// The package's index also loads its cluster, push gateway and OpenTelemetry code, which would stay in memory unused.

declare module 'prom-client/lib/histogram.js' {
  export { Histogram as default } from 'prom-client';
}
declare module 'prom-client/lib/registry.js' {
  export { Registry as default } from 'prom-client';
}
