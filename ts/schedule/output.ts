import { publish } from '../durable/publish.js';
import { isDiskFull } from '../system/errors.js';
import { type Job, scheduleFile } from './plan.js';

/** Holds all that the job's last run had to say. */
export function outputFile(job: Job): string {
  return scheduleFile(`${job}-last-output`);
}

export async function saveOutput(job: Job, content: Buffer | string): Promise<void> {
  await publish(outputFile(job), content).catch((error: unknown) => {
    if (!isDiskFull(error)) throw error;
  });
}
