// Tells a command that could not run from one that ran, and failed because of the fault.

/** A shell or a runtime that could not start the program. */
const NOT_STARTED = [126, 127, 128];

const MISUSE =
  /(: |command |executable file )not found|usage:|unknown (shorthand )?(flag|option|command)|(invalid|unrecognized|illegal) option|invalid argument:|syntax error|unexpected EOF while|bad argument|is garbage|parse error|cannot stat|No such file or directory|failed to parse|must be root|socket: Operation not permitted|have permission|Failure to open/i;

const KUBECTL_ERROR = /^(error:|Error from server|The \w+ ".*" is invalid|Unable to connect).*/m;

/** Errors of kubectl that are no fault of the command. */
const EXPECTED = [
  {
    why: 'it asks a sick API server',
    line: /--raw '\/readyz/,
    says: /InternalError|deadline exceeded|Timeout|timeout|refused/,
  },
  { why: 'it asks a kubelet that is cut off', line: /logs --tail=1 /, says: /dial|deadline exceeded|Timeout|timeout/ },
  { why: "the lab's API servers are no pods", line: /logs --tail=50 kube-apiserver-/, says: /NotFound/ },
  { why: "the lab's Cilium has no pods", line: /cilium-dbg/, says: /must be specified/ },
];

/**
 * Undefined if it ran. `code` is that of the command itself, `complaints` is where a program would object to its
 * arguments, and `kubectlSays` is the standard error of the whole line.
 */
export function whyItCannotRun({ line, code, complaints, kubectlSays = '', timedOut = false }) {
  if (timedOut) return 'it did not end by itself';
  if (NOT_STARTED.includes(code)) return `it exited with ${code}`;
  const [error] = KUBECTL_ERROR.exec(kubectlSays) ?? [];
  if (error) return EXPECTED.some((one) => one.line.test(line) && one.says.test(error)) ? undefined : error;
  // kubectl reads the log of a command that has ended before it could attach.
  return complaints.split('\n').find((text) => MISUSE.test(text) && !text.startsWith("warning: couldn't attach"));
}
