// Drives Ginnel with Shlink's official client: node sdk.mjs BASE-URL API-KEY
import assert from 'node:assert/strict';
import { ShlinkApiClient } from '@shlinkio/shlink-js-sdk';
import { FetchHttpClient } from '@shlinkio/shlink-js-sdk/fetch';

const [baseUrl, apiKey] = process.argv.slice(2);
const shlink = new ShlinkApiClient(new FetchHttpClient(), { baseUrl, apiKey });
const refusal = (name) => ({ type: `https://shlink.io/api/error/${name}` });
const location = async (url) => (await fetch(url, { redirect: 'manual' })).headers.get('location');

assert.equal((await shlink.health()).status, 'pass');

const sale = { shortCode: 'spring/sale' };
const made = await shlink.createShortUrl({
  longUrl: 'https://example.com/sale', customSlug: sale.shortCode, title: 'Sale', tags: ['print'], validUntil: '2099-01-01T00:00:00+00:00',
});
assert.deepEqual(made.meta, { validSince: null, validUntil: '2099-01-01T00:00:00+00:00', maxVisits: null });
assert.deepEqual(await shlink.getShortUrl(sale), made);
assert.equal(await location(`${made.shortUrl}?utm=1`), 'https://example.com/sale?utm=1');
await assert.rejects(shlink.createShortUrl({ longUrl: 'https://example.org', customSlug: sale.shortCode }), refusal('non-unique-slug'));

const elsewhere = { longUrl: 'https://example.com/other', domain: 'other.example', findIfExists: true };
const other = await shlink.createShortUrl(elsewhere);
assert.equal((await shlink.createShortUrl(elsewhere)).shortCode, other.shortCode);
assert.equal((await shlink.getShortUrl(other)).domain, 'other.example');

const second = await shlink.listShortUrls({ page: '2', itemsPerPage: 1 });
assert.deepEqual([second.data[0].shortCode, second.pagination.pagesCount], [sale.shortCode, 2]);
assert.equal((await shlink.listShortUrls({ tags: ['print'], searchTerm: 'SALE' })).pagination.totalItems, 1);

const edited = await shlink.updateShortUrl(sale, { longUrl: 'https://example.com/new', validUntil: null, maxVisits: 5, forwardQuery: false });
assert.deepEqual([edited.title, edited.meta.validUntil, edited.meta.maxVisits], ['Sale', null, 5]);
assert.equal(await location(`${made.shortUrl}?utm=1`), 'https://example.com/new');

await shlink.deleteShortUrl(sale);
await assert.rejects(shlink.getShortUrl(sale), refusal('short-url-not-found'));
assert.equal((await shlink.listShortUrls()).pagination.totalItems, 1);
