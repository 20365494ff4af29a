// `playerthree/schema` in a browser bundle.

import { createBuilders, type Builders } from '../schema/builders.js';

/** They check nothing here: the server checks the same schemas when it builds them. */
export const t: Builders = createBuilders(() => {});
