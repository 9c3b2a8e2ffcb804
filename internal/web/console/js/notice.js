// The answer to the user's last command. Whichever page is open, it stays until the next click, or fades.
const SHOWN_MS = 8000;
const element = document.getElementById('notice');

export function notify(text) {
  element.textContent = text;
  for (const fading of element.getAnimations()) fading.cancel();
  if (text) element.animate({ opacity: 0 }, { delay: SHOWN_MS, duration: 300, fill: 'forwards' });
}

addEventListener('click', event => event.detail < 2 && notify(''), { capture: true });
