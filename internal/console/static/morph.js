/**
 * Makes an element like a newer copy of it, and touches only what differs. So focus, scrolling,
 * selections, what is typed and what is unfolded all stay.
 * @param {Element} shown
 * @param {Element} fresh
 */
export function morph(shown, fresh) {
  if (shown.hasAttribute("data-keep") || shown.hasAttribute("aria-busy") || shown.isEqualNode(fresh)) return;
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }

  const ids = new Set([...fresh.children].map((child) => child.id));
  const known = new Map([...shown.children].filter((child) => child.id).map((child) => [child.id, child]));
  for (const [id, child] of known) if (!ids.has(id)) child.remove();

  let next = shown.firstChild;
  for (const wanted of [...fresh.childNodes]) {
    const match = counterpart(wanted, next, known);
    if (match && match === next) next = match.nextSibling;
    else shown.insertBefore(match ?? wanted, next);
    if (match instanceof Element && wanted instanceof Element) morph(match, wanted);
    else if (match && match.nodeValue !== wanted.nodeValue) match.nodeValue = wanted.nodeValue;
    // Text that is left over must not make the elements after it move, which would cost them the focus.
    while (next && !(next instanceof Element) && wanted.nextSibling instanceof Element) next = drop(next);
  }
  while (next) next = drop(next);
}

/**
 * @param {ChildNode} wanted
 * @param {ChildNode | null} next
 * @param {Map<string, Element>} known
 * @returns {ChildNode | undefined}
 */
function counterpart(wanted, next, known) {
  if (wanted instanceof Element && wanted.id) {
    const named = known.get(wanted.id);
    return named?.nodeName === wanted.nodeName ? named : undefined;
  }
  return next?.nodeName === wanted.nodeName && !(next instanceof Element && next.id) ? next : undefined;
}

/**
 * @param {ChildNode} node
 * @returns {ChildNode | null} the one after it.
 */
function drop(node) {
  const after = node.nextSibling;
  node.remove();
  return after;
}
