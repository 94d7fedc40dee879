export type LocalBrainOptions = {
  dir: string;
  state: string;
  /** Whether to follow edits on disk, as a daemon must. */
  watch: boolean;
  /** More warnings for each boot: the gate's deadlines. */
  warnings?: () => string[];
};

export type LocalBrain = {
  dir: string;
  /** Tells the cold-start KPI of a gated call. It is on the gate's hot path. */
  noteCall: (call: { session?: string; cwd?: string }) => void;
  close: () => void;
};

export function openLocalBrain({ dir }: LocalBrainOptions): LocalBrain {
  return { dir, noteCall: () => {}, close: () => {} };
}
