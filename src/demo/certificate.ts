import { generateKeyPairSync, randomBytes, sign } from 'node:crypto';
import { addressBytes } from '../net/ip.ts';

export interface CertificateOptions {
  names: string[];
  addresses?: string[];
  notBefore?: Date;
  notAfter?: Date;
}

const DAY_MS = 86_400_000;

function der(tag: number, ...parts: Uint8Array[]): Buffer {
  const body = Buffer.concat(parts);
  const size = body.length;
  const length = size < 0x80 ? [size] : size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.from([tag, ...length]), body]);
}

const sequence = (...parts: Uint8Array[]): Buffer => der(0x30, ...parts);
const oid = (hex: string): Buffer => der(0x06, Buffer.from(hex, 'hex'));

const TRUE = der(0x01, Buffer.of(0xff));
const VERSION_3 = der(0xa0, der(0x02, Buffer.of(2)));
const ECDSA_WITH_SHA256 = sequence(oid('2a8648ce3d040302'));
const COMMON_NAME = oid('550403');
const BASIC_CONSTRAINTS = oid('551d13');
const SUBJECT_ALT_NAME = oid('551d11');

/** RFC 5280 wants two-digit years until 2049, and four from then on. */
function time(date: Date): Buffer {
  const digits = `${date.toISOString().slice(0, 19).replace(/\D/g, '')}Z`;
  return date.getUTCFullYear() < 2050 ? der(0x17, Buffer.from(digits.slice(2))) : der(0x18, Buffer.from(digits));
}

function addressName(address: string): Buffer {
  const bytes = addressBytes(address);
  if (!bytes) throw new Error(`${address} is not an IP address`);
  return der(0x87, bytes);
}

/** A P-256 certificate and its key, as PEM. It is its own CA, and by default valid from yesterday for a year. */
export function selfSignedCertificate(options: CertificateOptions): { cert: string; key: string } {
  const { names, addresses = [], notAfter = new Date(Date.now() + 365 * DAY_MS) } = options;
  const notBefore = options.notBefore ?? new Date(Math.min(Date.now(), notAfter.getTime()) - DAY_MS);
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const serial = Buffer.concat([Buffer.of(1), randomBytes(8)]);
  // OpenSSL finds an issuer by its subject, so two of these in one bundle must not share one.
  const subject = sequence(
    der(0x31, sequence(COMMON_NAME, der(0x0c, Buffer.from(`pathprobe ${serial.toString('hex')}`)))),
  );
  const altNames = sequence(...names.map((name) => der(0x82, Buffer.from(name))), ...addresses.map(addressName));
  const body = sequence(
    VERSION_3,
    der(0x02, serial),
    ECDSA_WITH_SHA256,
    subject,
    sequence(time(notBefore), time(notAfter)),
    subject,
    publicKey.export({ type: 'spki', format: 'der' }),
    der(
      0xa3,
      sequence(
        sequence(BASIC_CONSTRAINTS, TRUE, der(0x04, sequence(TRUE))),
        sequence(SUBJECT_ALT_NAME, der(0x04, altNames)),
      ),
    ),
  );
  const signed = sequence(body, ECDSA_WITH_SHA256, der(0x03, Buffer.of(0), sign('sha256', body, privateKey)));
  return {
    cert: `-----BEGIN CERTIFICATE-----\n${signed.toString('base64').replace(/.{1,64}/g, '$&\n')}-----END CERTIFICATE-----\n`,
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}
