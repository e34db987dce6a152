import type { Autostart } from './entry.js';
import { agentFile, launchctl, launchdTarget, renderPlist } from './launch-agents.js';
import { isOwnedFile, removeOwnedFile, writeOwnedFile } from './owned-file.js';

export const launchdAutostart: Autostart = {
  async install({ name, argv }) {
    const plist = renderPlist({
      Label: name,
      ProgramArguments: argv,
      RunAtLoad: true,
      KeepAlive: { SuccessfulExit: false },
      // The default of 10 seconds would hold up a restart that we ask for.
      ThrottleInterval: 2,
      // The program ends its own children, and some of them must outlive it.
      AbandonProcessGroup: true,
    });
    await writeOwnedFile(agentFile(name), plist);
    return { location: agentFile(name), warning: null };
  },

  async find(name) {
    return (await isOwnedFile(agentFile(name))) ? agentFile(name) : null;
  },

  async restart(name) {
    if (!(await this.find(name))) return false;
    // launchd reads the file only when it loads the agent, and loading starts it.
    await launchctl('bootout', launchdTarget(name));
    return (await launchctl('bootstrap', launchdTarget(), agentFile(name))).exitCode === 0;
  },

  async remove(name) {
    if (await this.find(name)) await launchctl('bootout', launchdTarget(name));
    return removeOwnedFile(agentFile(name));
  },
};
