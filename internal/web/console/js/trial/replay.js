import { command, h } from '../dom.js';

/** The fact that gives a command to repeat a test. bench is where the test ran. */
export function replayFact(text, run, bench) {
  if (!text || run.mode === 'manual') return null;
  const holder = run.rigs ? "the rig's worker" : 'the daemon';
  return [run.mode === 'log' ? 'Judge it again' : 'Play it again', [
    h('span', { id: 'replay-command' }, command(text)),
    bench.bus === 'socketcan' && !bench.simulated && h('p.muted.small', null, `End ${holder} first, since it holds the CAN interface.`),
  ]];
}
