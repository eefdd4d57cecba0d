// Opens a recording as people save it: gzip'd or not, in UTF-8 or in PowerShell's UTF-16.
import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { codeOf, OperatorError } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import { MIB, MOST, type Recording } from './format.ts';
import { NOT_A_RECORDING, readRecording } from './read.ts';

const TOO_LARGE = `is too large: a recording has at most ${MOST.fileBytes / MIB} MiB, uncompressed`;
const CUT_SHORT = 'is cut short or damaged. Copy or record it again';

const startsWith = (bytes: Buffer, hex: string): boolean => bytes.toString('hex', 0, 2) === hex;

export async function openRecording(file: string): Promise<Recording> {
  // It reads one byte past the limit, also from a pipe, whose size is not known.
  const bytes = await buffer(createReadStream(file, { end: MOST.fileBytes })).catch((error: unknown) => {
    throw new OperatorError(`cannot read ${plain(file)} (${codeOf(error)})`);
  });
  try {
    if (bytes.length > MOST.fileBytes) throw new OperatorError(TOO_LARGE);
    return readRecording(parseJson(startsWith(bytes, '1f8b') ? gunzip(bytes) : bytes));
  } catch (error) {
    throw error instanceof OperatorError ? new OperatorError(`${plain(file)} ${error.message}`) : error;
  }
}

function gunzip(bytes: Buffer): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: MOST.fileBytes });
  } catch (error) {
    throw new OperatorError(codeOf(error) === 'ERR_BUFFER_TOO_LARGE' ? TOO_LARGE : CUT_SHORT);
  }
}

function parseJson(bytes: Buffer): unknown {
  const text = new TextDecoder(startsWith(bytes, 'fffe') ? 'utf-16le' : 'utf-8').decode(bytes);
  if (text.trim() === '') throw new OperatorError('is empty');
  try {
    return JSON.parse(text);
  } catch {
    throw new OperatorError(/"format":\s*"pathprobe-/.test(text) ? CUT_SHORT : NOT_A_RECORDING);
  }
}
