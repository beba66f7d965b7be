import { createTheme, type CSSVariablesResolver } from "@mantine/core";

const heading = (fontSize: string) => ({ fontSize, lineHeight: "1.3" });

export const theme = createTheme({
  primaryColor: "indigo",
  // The default shades are too light to carry white text.
  primaryShade: { light: 9, dark: 9 },
  defaultRadius: "md",
  fontFamily: "Inter, system-ui, sans-serif",
  headings: { fontWeight: "600", sizes: { h1: heading("1.5rem"), h2: heading("1rem"), h3: heading("0.875rem") } },
  respectReducedMotion: true,
  components: {
    Badge: { defaultProps: { variant: "light", radius: "sm", tt: "none", fw: 600, fz: "xs", miw: "max-content" } },
    Modal: { defaultProps: { closeButtonProps: { "aria-label": "Close" } }, styles: { title: { fontWeight: 600 } } },
  },
});

const INKS = {
  red: "#a61e1e",
  orange: "#9a3412",
  yellow: "#7a4b00",
  teal: "#06634a",
  green: "#1b6329",
  blue: "#14558f",
};

/** Darker and lighter texts than the library's, for contrast. */
export const variables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    "--paraf-canvas": "#f6f7f9",
    "--mantine-color-dimmed": "#596069",
    "--mantine-color-placeholder": "#6b727b",
    "--mantine-color-error": INKS.red,
    "--mantine-color-default-border": "#dadee3",
    ...Object.fromEntries(
      Object.entries(INKS).flatMap(([name, ink]) =>
        ["light-color", "text"].map(use => [`--mantine-color-${name}-${use}`, ink]),
      ),
    ),
  },
  dark: {
    "--paraf-canvas": "#1b1b1b",
    "--mantine-color-dimmed": "#a8a8a8",
    "--mantine-color-placeholder": "#9c9c9c",
    "--mantine-color-anchor": "#91a7ff",
    "--mantine-color-error": "#ff8787",
  },
});
