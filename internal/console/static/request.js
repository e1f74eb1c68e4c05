/**
 * Fetches one of the console's pages. The browser parses it, so no script turns text into markup.
 * @param {string} url
 * @param {FormData} [form] is posted.
 * @param {(sent: number, total: number) => void} [progress]
 * @returns {Promise<{page: Document | null, status: number, url: string}>} The status is 0 without an answer.
 */
export function request(url, form, progress) {
  return new Promise((resolve) => {
    const call = new XMLHttpRequest();
    call.open(form ? "POST" : "GET", url);
    call.responseType = "document";
    if (progress) call.upload.onprogress = (event) => progress(event.loaded, event.total);
    call.onloadend = () => resolve({ page: call.responseXML, status: call.status, url: call.responseURL });
    call.send(form);
  });
}
