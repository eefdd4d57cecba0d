// The package's index also loads fetch, WebSocket, caches and mocks, which would stay in memory unused.
declare module 'undici/lib/dispatcher/client.js' {
  export { Client as default } from 'undici';
}
