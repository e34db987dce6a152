import type { Autostart } from './entry.js';
import { agentFile, reloadAgent, removeAgent, renderPlist, startAgent } from './launch-agents.js';
import { isOwnedFile, writeOwnedFile } from './owned-file.js';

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
      // Any other type has its CPU and disk use throttled.
      ProcessType: 'Interactive',
    });
    await writeOwnedFile(agentFile(name), plist);
    return { location: agentFile(name), warning: null };
  },

  async find(name) {
    return (await isOwnedFile(agentFile(name))) ? agentFile(name) : null;
  },

  async restart(name) {
    if (!(await this.find(name)) || !(await reloadAgent(name))) return false;
    // launchd may put off the start that `RunAtLoad` asks for.
    await startAgent(name);
    return true;
  },

  remove: removeAgent,
};
