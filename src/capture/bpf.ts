// A small assembler for classic BPF. The machine has an accumulator A, an index X and a few words of memory.
import { endianness } from 'node:os';

interface Instruction {
  code: number;
  value: number;
  /** Labels. Without one, the program goes on with the next instruction. */
  yes?: string;
  no?: string;
}

/** A string labels the instruction after it. */
export type Program = (Instruction | string)[];

const SIZES = { word: 0x00, half: 0x08, byte: 0x10 };
/** The kernel offers what it knows of a packet at these negative offsets. */
const METADATA = { protocol: -0x1000, packetType: -0x1000 + 4, hardware: -0x1000 + 28 };
const JUMP = 0x05;
export const INSTRUCTION_BYTES = 8;

const operation =
  (code: number) =>
  (value = 0): Instruction => ({ code, value });
const test =
  (code: number) =>
  (value: number, yes?: string, no?: string): Instruction => ({ code, value, yes, no });

/** A load beyond the packet's end drops the packet. */
export const load = (size: keyof typeof SIZES, offset: number): Instruction => operation(0x20 | SIZES[size])(offset);
export const loadAfterX = (size: keyof typeof SIZES, offset: number): Instruction =>
  operation(0x40 | SIZES[size])(offset);
export const loadMetadata = (name: keyof typeof METADATA): Instruction => load('word', METADATA[name]);
export const loadLength = operation(0x80);
export const set = operation(0x00);
export const setX = operation(0x01);
export const setXToIpv4HeaderLength = operation(0xb1);
export const copyToX = operation(0x07);
export const store = operation(0x02);
export const recall = operation(0x60);

export const add = operation(0x04);
export const addX = operation(0x0c);
export const subtract = operation(0x14);
export const subtractX = operation(0x1c);
export const multiply = operation(0x24);
export const and = operation(0x54);

export const ifEqual = test(0x15);
export const ifAbove = test(0x25);
export const ifAnyBit = test(0x45);
export const ifOneOf = (values: number[], yes: string, no?: string): Instruction[] =>
  values.map((value, index) => ifEqual(value, yes, index === values.length - 1 ? no : undefined));
export const goTo = (label: string): Instruction => ({ code: JUMP, value: 0, yes: label });

/** Passes the first A bytes of the packet. */
export const pass = operation(0x16);
export const drop = operation(0x06);

/** An array of `struct sock_filter`. It throws for a jump that does not lead a short way forward. */
export function assembleBpf(program: Program): Buffer {
  const instructions: Instruction[] = [];
  const labels = new Map<string, number>();
  for (const line of program) {
    if (typeof line === 'string') labels.set(line, instructions.length);
    else instructions.push(line);
  }
  const bytes = Buffer.alloc(instructions.length * INSTRUCTION_BYTES);
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  const isLittle = endianness() === 'LE';
  instructions.forEach(({ code, value, yes, no }, index) => {
    const distanceTo = (label: string | undefined): number => {
      const distance = label === undefined ? 0 : (labels.get(label) ?? -1) - index - 1;
      if (distance < 0 || distance > 255) throw new Error(`the filter cannot jump to ${label}`);
      return distance;
    };
    const at = index * INSTRUCTION_BYTES;
    view.setUint16(at, code, isLittle);
    if (code !== JUMP) bytes.set([distanceTo(yes), distanceTo(no)], at + 2);
    view.setUint32(at + 4, code === JUMP ? distanceTo(yes) : value, isLittle);
  });
  return bytes;
}
