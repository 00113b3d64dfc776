// The page of play: the game that its address names, or else the choice of games.

import { openLobby } from "./lobby.js";
import { complain } from "./page.js";
import { openTable } from "./table.js";

const address = new URL(location);
address.searchParams.delete("key"); // which a cookie now holds
history.replaceState(null, "", address);

const [token, run] = ["game", "run"].map((name) => address.searchParams.get(name));
if (token === null) openLobby(run);
else
  await openTable(token).catch((refusal) => {
    complain(refusal.message);
    openLobby();
  });
