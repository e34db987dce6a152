import { type Head, readHead } from '../../git/head.js';
import { type Listing, readListing } from '../../git/listing.js';
import { evidence } from '../pass.js';
import type { Checkout } from '../target.js';

export const headOf = evidence('head', (pass, checkout: Checkout): Promise<Head> =>
  readHead(checkout.gitFolder, pass.abortable),
);

export const listingOf = evidence('listing', (pass, checkout: Checkout): Promise<Listing> =>
  readListing(checkout, pass.abortable),
);
