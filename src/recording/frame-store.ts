// Holds frames compressed. Frames that have a part in common share its bytes.
import { createHash } from 'node:crypto';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { RecordingHeader } from './format.ts';
import { documentPieces } from './write.ts';

/** zlib then works in 48 KiB, where its defaults take 256. */
const ZLIB = { level: 3, windowBits: 13, memLevel: 5 };

interface Part {
  digest: string;
  textBytes: number;
  compressed: Uint8Array;
}

export interface StoredFrame {
  now: number;
  parts: Part[];
}

export class FrameStore {
  /** Oldest first. */
  frames: StoredFrame[] = [];

  add(now: number, texts: string[]): void {
    const parts = texts.map((text, position): Part => {
      const digest = createHash('sha256').update(text).digest('base64');
      const known = this.frames.find((frame) => frame.parts[position]?.digest === digest)?.parts[position];
      // Copied, since zlib's result is a view that would keep a larger buffer alive.
      return (
        known ?? { digest, textBytes: Buffer.byteLength(text), compressed: new Uint8Array(deflateRawSync(text, ZLIB)) }
      );
    });
    this.frames = [...this.frames, { now, parts }].sort((a, b) => a.now - b.now);
  }

  /** What it takes in memory, and what the frames take in the document. */
  size(): { compressedBytes: number; textBytes: number } {
    const written = this.frames.flatMap(({ parts }, index) =>
      parts.filter((part, position) => part !== this.frames[index - 1]?.parts[position]),
    );
    return {
      compressedBytes: [...new Set(written)].reduce((sum, part) => sum + part.compressed.length, 0),
      textBytes: written.reduce((sum, part) => sum + part.textBytes, 0),
    };
  }

  document(header: RecordingHeader): Buffer {
    const frames = this.frames.map(({ parts }) => parts);
    return Buffer.concat(
      Array.from(documentPieces(header, frames), (piece) =>
        typeof piece === 'string'
          ? Buffer.from(piece)
          : inflateRawSync(piece.compressed, { chunkSize: piece.textBytes + 64 }),
      ),
    );
  }
}
