export const infraSettings = {};
