// Tries once for the lock in each folder that it is sent, and keeps it until the next message.
import * as api from 'coppice/supervisor';

let lock;
process.on('message', ({ appRoot }) => {
  if (appRoot) process.send((lock = api.acquireWindowsSupervisorHandoffLock({ appRoot })));
  else process.send(api.releaseWindowsSupervisorHandoffLock(lock));
});
process.send('ready');
