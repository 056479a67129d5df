import { painter } from './colours.ts';
import { panelLines, type Panel } from './panel.ts';

const ERASE_DOWN = '\r\u001b[J';
const [NO_WRAP, WRAP] = ['\u001b[?7l', '\u001b[?7h'];
const PERIOD = 250;
const WIDEST = 120;

/**
 * Keeps a panel below a terminal's scrolling lines. The cursor rests at the panel's top, and no
 * mode is left switched, so even `kill -9` leaves a usable terminal.
 */
export class Screen {
  readonly #stream: NodeJS.WriteStream;
  readonly #panel: () => Panel | null;
  readonly #timer: NodeJS.Timeout;
  #drawn = '';
  #recent: string[] = [];
  #hidden = 0;

  constructor(stream: NodeJS.WriteStream, panel: () => Panel | null) {
    this.#stream = stream;
    this.#panel = panel;
    this.#timer = setInterval(() => this.#draw(), PERIOD).unref();
    stream.on('resize', this.#resized);
  }

  /** Takes the panel away until the result is called, so that lines can be printed or a question asked. */
  hide(): () => void {
    this.#hidden += 1;
    this.#erase();
    return () => {
      this.#hidden -= 1;
      // Many lines often come at once.
      queueMicrotask(() => this.#drawn === '' && this.#draw());
    };
  }

  close(): void {
    clearInterval(this.#timer);
    this.#stream.off('resize', this.#resized);
    this.hide();
  }

  /** Takes note of what has been printed, in case it must be printed again. */
  remember(text: string): void {
    this.#recent = [...this.#recent, ...text.split('\n')].slice(-100);
  }

  /** Terminals differ in where they leave the cursor when they fold lines, so the whole screen is drawn again. */
  readonly #resized = (): void => {
    if (this.#drawn === '') return;
    const room = this.#stream.rows - this.#drawn.split('\n').length - 2;
    const lines = room > 0 ? this.#recent.slice(-room) : [];
    this.#stream.write(`\u001b[H${ERASE_DOWN}${lines.map((line) => `${line}\n`).join('')}`);
    this.#drawn = '';
    this.#draw();
  };

  #erase(): void {
    if (this.#drawn !== '') this.#stream.write(ERASE_DOWN);
    this.#drawn = '';
  }

  #draw(): void {
    const panel = this.#hidden > 0 ? null : this.#panel();
    const canvas = {
      columns: Math.min(this.#stream.columns || 80, WIDEST),
      rows: this.#stream.rows || 24,
      paint: painter(process.env),
    };
    const lines = panel && canvas.columns >= 20 ? panelLines(panel, canvas) : [];
    const text = lines.join('\n');
    if (text === this.#drawn) return;
    // The blank first line is where the cursor rests, and where whatever the user types is echoed.
    this.#stream.write(text === '' ? ERASE_DOWN : `${ERASE_DOWN}${NO_WRAP}\n${text}${WRAP}\r\u001b[${lines.length}A`);
    this.#drawn = text;
  }
}
