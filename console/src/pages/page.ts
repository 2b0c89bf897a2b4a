export interface Page {
  element: HTMLElement;
  /** Called each time that the page is shown, or its address changes. */
  open(parameters: URLSearchParams): void;
}
