declare module "gltf-validator" {
  interface Message {
    code: string;
    message: string;
    pointer?: string;
    /** 0 is an error. */
    severity: number;
  }

  export function validateBytes(
    bytes: Uint8Array,
    options: { maxIssues: number },
  ): Promise<{ issues: { messages: Message[] } }>;
}
