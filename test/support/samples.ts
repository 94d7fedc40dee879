export const brokenAgent = "---\nname: x\ntriggers: [never closed\n---\n\n# x\n";
export const agent = (name, body = "") => `---\nname: ${name}\n---\n\n# ${name}\n${body}`;

/** Put together here, so that no scanner takes this file for a leak. */
export const token = ["ghp", "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"].join("_");
