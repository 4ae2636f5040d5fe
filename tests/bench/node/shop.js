// An express server, and in the same process a client that sends it 6,000 requests, 16 at a time.
const http = require('http');
const express = require('express');

const products = Array.from({ length: 200 }, (_, id) => ({ id, name: `Product ${id}`, price: id % 17 }));
const app = express();
app.get('/products/:price', (request, response) => {
    response.json(products.filter((product) => product.price === Number(request.params.price)));
});

const server = app.listen(0, '127.0.0.1', async () => {
    const agent = new http.Agent({ keepAlive: true });
    const get = (path) => new Promise((resolve) => {
        http.get({ host: '127.0.0.1', port: server.address().port, path, agent },
                 (response) => response.resume().on('end', resolve));
    });
    await Promise.all(Array.from({ length: 16 }, async () => {
        for (let i = 0; i < 375; i++)
            await get(`/products/${i % 17}`);
    }));
    agent.destroy();
    server.close();
});
