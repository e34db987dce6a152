import type { Registration } from './entry.js';
import { agentFile, launchctl, launchdTarget, renderPlist } from './launch-agents.js';
import { isOwnedFile, removeOwnedFile, writeOwnedFile } from './owned-file.js';
import type { Scheduler } from './scheduler.js';

export const launchdTimer: Scheduler = {
  isAvailable: () => Promise.resolve(process.platform === 'darwin'),

  async install({ name, argv, hour, minute }) {
    const plist = renderPlist({
      Label: name,
      ProgramArguments: argv,
      // A time that passes during sleep is made up for on waking.
      StartCalendarInterval: { Hour: hour, Minute: minute },
      Nice: 10,
    });
    await writeOwnedFile(agentFile(name), plist);
    // launchd reads the file only when it loads the agent.
    await launchctl('bootout', launchdTarget(name));
    await launchctl('bootstrap', launchdTarget(), agentFile(name));
    return registration(name);
  },

  async inspect(name) {
    return (await isOwnedFile(agentFile(name))) ? registration(name) : null;
  },

  async remove(name) {
    if (await isOwnedFile(agentFile(name))) await launchctl('bootout', launchdTarget(name));
    return removeOwnedFile(agentFile(name));
  },
};

async function registration(name: string): Promise<Registration> {
  const isLoaded = (await launchctl('print', launchdTarget(name))).exitCode === 0;
  return {
    location: agentFile(name),
    warning: isLoaded ? null : 'launchd has not loaded it, and will when you next log on to the desktop.',
  };
}
