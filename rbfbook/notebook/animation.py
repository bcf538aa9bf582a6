"""Self-contained HTML animations, with a play button and a frame slider."""

import base64
import io
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import matplotlib.pyplot as plt
from IPython.display import HTML
from matplotlib.axes import Axes

# Without scripts, as in an untrusted notebook, the last frame is shown.
PLAYER_TEMPLATE = """<div class="animation">
<img src="{last_url}" alt="{description}" style="max-width: 100%">
<div style="display: flex; gap: 1em; max-width: 560px">
<button type="button" style="width: 5em">Play</button>
<input type="range" aria-label="Frame" min="0" max="{last_index}" value="{last_index}"
       style="flex: 1; min-width: 0">
</div>
<script>(() => {{
const frames = {image_urls};
const player = document.querySelector(".animation:not([data-ready])");
player.dataset.ready = true;
const [image, button, slider] = player.querySelectorAll("img, button, input");
let timer = null;
const showFrame = (index) => {{ slider.value = index; image.src = frames[index]; }};
const pause = () => {{ clearInterval(timer); timer = null; button.textContent = "Play"; }};
const showNextFrame = () => slider.value < {last_index} ? showFrame(+slider.value + 1) : pause();
slider.oninput = () => {{ pause(); showFrame(slider.value); }};
button.onclick = () => {{
  if (timer) return pause();
  if (slider.value == {last_index}) showFrame(0);
  button.textContent = "Pause";
  timer = setInterval(showNextFrame, {interval_ms});
}};
}})()</script>
</div>"""


def make_animation(
    draw_frame: Callable[[Axes, Any], None],
    frames: Sequence[Any],
    description: str,
    frames_per_second: int = 3,
) -> HTML:
    """Render each frame to an image, and embed the images in an HTML player.

    Parameters
    ----------
    draw_frame : callable
        Called as ``draw_frame(ax, frame)`` on cleared axes.
    frames : sequence
    description : str
        The alternative text of the image.
    frames_per_second : int

    Returns
    -------
    HTML
    """
    figure, ax = plt.subplots(figsize=(5.6, 3.8))
    image_urls = []
    for frame in frames:
        ax.clear()
        draw_frame(ax, frame)
        buffer = io.BytesIO()
        figure.savefig(buffer, format="webp", dpi=100)
        figure.set_layout_engine("none")  # keeps the first frame's layout
        image_urls.append("data:image/webp;base64," + base64.b64encode(buffer.getvalue()).decode())
    plt.close(figure)
    player = PLAYER_TEMPLATE.format(
        image_urls=image_urls,
        last_url=image_urls[-1],
        last_index=len(image_urls) - 1,
        description=escape(description),
        interval_ms=1000 // frames_per_second,
    )
    return HTML(player)
