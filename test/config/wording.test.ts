import { expect, test } from 'vitest';
import { show } from '../../src/config/wording.ts';

test.each([
  ['https://me:secret@cart.shop/', '"https://***@cart.shop/"'],
  ['cart.shop/health?token=secret', '"cart.shop/health?***"'],
  ['0 0 ? * *', '"0 0 ? * *"'],
])('a refused %s is shown as %s', (given, shown) => expect(show(given)).toBe(shown));
