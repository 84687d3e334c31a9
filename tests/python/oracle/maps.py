"""Choices that the ops on feature maps share: the layout, the map itself, and padding."""


def draw_layout(s, rank):
    """Paddle's name for a layout with `rank` spatial axes."""
    spatial = {1: "L", 2: "HW", 3: "DHW"}[rank]
    return s.pick(f"NC{spatial}", f"N{spatial}C")


def feature_map(s, layout, batch, channels, sizes, dtype="float32", **spread):
    """An input. Any axis but the channels may be dynamic."""
    if layout.startswith("NC"):
        return s.tensor([batch, channels, *sizes], dtype, fixed=[1], **spread)
    return s.tensor([batch, *sizes, channels], dtype, fixed=[-1], **spread)


def draw_padding(s, layout, most=2):
    """Padding in any of the forms that Paddle takes."""
    rank = len(layout) - 2
    match s.pick("number", "each axis", "each side", "SAME", "VALID"):
        case "number":
            return s.int(0, most)
        case "each axis":
            return s.ints(rank, 0, most)
        case "each side":
            return s.ints(2 * rank, 0, most)
        case name:
            return name
